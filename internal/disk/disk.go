// Package disk tells a full disk from other failures, and measures folders.
package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// margin is more than a failed write leaves free.
const margin = 256 << 10

var probe [margin]byte

// Room returns an error if the disk under one of the folders is full. It
// writes, since the count of free blocks knows nothing of a user's quota.
func Room(dirs ...string) error {
	for _, dir := range dirs {
		file, err := os.CreateTemp(dir, ".room-")
		if err == nil {
			_ = os.Remove(file.Name())
			_, err = file.Write(probe[:])
			err = errors.Join(err, file.Close())
		}
		for _, full := range fulls {
			if errors.Is(err, full) {
				return fmt.Errorf("cannot write in %s: %w", dir, full)
			}
		}
	}
	return nil
}

var fulls = []error{syscall.ENOSPC, syscall.EDQUOT}

// Full reports whether an error comes of a full disk. It goes by the words, which are all that git and pip give.
func Full(err error) bool {
	return err != nil && slices.ContainsFunc(fulls, func(full error) bool { return strings.Contains(strings.ToLower(err.Error()), full.Error()) })
}

// Used returns the space that a file or a folder takes, as du counts it.
func Used(path string) (bytes int64) {
	_ = filepath.WalkDir(path, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil
		} else if info, err := entry.Info(); err == nil {
			bytes += 512 * info.Sys().(*syscall.Stat_t).Blocks
		}
		return nil
	})
	return bytes
}
