import harness

harness.HANG_SECONDS = 900  # Each run starts a JVM.
