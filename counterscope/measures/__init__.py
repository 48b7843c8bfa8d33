"""Statistics on plain rows."""
