"""The weights at which learning comes to rest."""
