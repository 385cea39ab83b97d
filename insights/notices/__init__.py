"""The weekly digest and alerts: when they are due, what they say, and how they are sent."""
