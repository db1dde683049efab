"""Going back to a checkpoint: deciding what to restore, and carrying it through."""
