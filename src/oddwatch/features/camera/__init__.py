"""The camera itself: how it moved, which view it has, and whether its picture can be watched."""
