"""The inner loops, in C, for machines that have a compiler."""
