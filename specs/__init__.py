"""The shipped families, one `.vhd` file each."""
