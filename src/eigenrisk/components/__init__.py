"""Principal components: their labels, their comparison, and their path over rolling windows."""
