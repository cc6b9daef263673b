"""The model of the KBCEN paper: a classifier over regions, a caption, the question and a graph."""
