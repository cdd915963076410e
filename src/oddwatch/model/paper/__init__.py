"""The paper's scorer: sliding windows of cuboids, each costed under a dictionary that keeps learning."""
