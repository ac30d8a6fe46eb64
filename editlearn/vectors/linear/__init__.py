"""Private: learners of one Mahalanobis or bilinear matrix."""
