"""What every layer shares: errors, results, files and progress."""
