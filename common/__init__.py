"""What no reader needs in order to understand an algorithm. A leading underscore marks a module private."""
