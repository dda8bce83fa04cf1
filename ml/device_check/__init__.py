"""The check of a device: tiny models are trained and explained on it, and compared with the CPU."""
