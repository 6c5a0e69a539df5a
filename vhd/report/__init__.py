"""The self-contained page that `vhd report` writes."""
