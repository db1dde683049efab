"""The types that a chat stores or that pass between parts: events, reports, plans and questions."""
