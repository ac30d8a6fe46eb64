"""What learners share: the base of metrics, held-out rows, medoids, votes and trees."""
