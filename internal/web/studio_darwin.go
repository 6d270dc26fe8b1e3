package web

// On macOS only a whole process has a niceness.
func lowerThread() {}
