"""What every stage needs to run: workers, the cache, progress and errors."""
