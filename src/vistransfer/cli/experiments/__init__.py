"""The protocols of ``vistransfer experiment``."""
