// Command etude lets a coding agent improve a program against a judge that it cannot fool.
package main

import (
	"os"

	"etude/internal/cli"
)

func main() { os.Exit(cli.Main()) }
