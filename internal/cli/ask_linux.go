package cli

import "golang.org/x/sys/unix"

func discardTyped() error { return unix.IoctlSetInt(unix.Stdin, unix.TCFLSH, unix.TCIFLUSH) }
