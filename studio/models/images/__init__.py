"""Asks a service for generated pictures. The bytes that come back are never decoded here."""
