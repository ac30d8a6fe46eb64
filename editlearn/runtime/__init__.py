"""Private: compilation, vectors, tiles, threads, clusters, limits and files."""
