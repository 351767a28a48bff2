"""What every kernel runs on: the compiler, its cache, the processor and the thread pool."""
