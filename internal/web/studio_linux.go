package web

import "golang.org/x/sys/unix"

func lowerThread() { _ = unix.Setpriority(unix.PRIO_PROCESS, unix.Gettid(), courtesy) }
