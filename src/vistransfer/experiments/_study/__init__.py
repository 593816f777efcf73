"""The six studies of Al-Halah, Rybok and Stiefelhagen (PRL 2015)."""
