"""Makes sound effects from presets: `presets` describes them, `synth` renders them."""
