"""What every method does with counts, and the classic ones. `tuning` has the default one."""
