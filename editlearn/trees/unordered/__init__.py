"""Zhang's constrained distance of unordered trees."""
