package sandbox

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// These are the calls that a gate makes on a command's behalf.

func (r *request) proc(name string) string { return fmt.Sprintf("/proc/%d/%s", r.thread, name) }

// memory returns up to size of the thread's bytes.
func (r *request) memory(address uint64, size int) ([]byte, error) {
	file, err := os.Open(r.proc("mem"))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data := make([]byte, size)
	if size, _ = file.ReadAt(data, int64(address)); size == 0 {
		return nil, unix.EFAULT
	}
	return data[:size], nil
}

// using lends a name for the file that the thread means, if that is in one of
// the folders. The name stays with that file, whatever becomes of the path.
func (g gate) using(r *request, folders []string, dir int, path []byte, flags int, use func(name string) error) error {
	path, _, _ = bytes.Cut(path, []byte{0})
	name, base := string(path), r.proc("cwd")
	if dir != unix.AT_FDCWD {
		base = r.proc("fd/" + strconv.Itoa(dir))
	}
	switch own, is := strings.CutPrefix(name, "/proc/self/"); {
	case is:
		name = r.proc(own)
	case name == "":
		name, flags = base, 0
	case !filepath.IsAbs(name):
		name = base + "/" + name
	}
	fd, err := unix.Open(name, unix.O_PATH|unix.O_CLOEXEC|flags, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	held := ownFiles + "/" + strconv.Itoa(fd)
	if place, err := os.Readlink(held); err != nil || !g.Fence.within(folders, place) {
		return unix.EACCES
	}
	return use(held)
}

func (g gate) changing(r *request, dir int, address uint64, flags int, change func(name string) error) (err error) {
	var path []byte
	if address != 0 {
		if path, err = r.memory(address, unix.PathMax); err != nil {
			return err
		}
	}
	return g.using(r, g.Fence.Writable, dir, path, flags, change)
}

// chmod sets no setuid bit, which would outlive the sandbox.
func (g gate) chmod(r *request, dir int, address uint64, mode int) error {
	return g.changing(r, dir, address, 0, func(name string) error { return unix.Chmod(name, uint32(mode&0o1777)) })
}

func (g gate) touch(r *request) error {
	times, flags := []unix.Timespec{{Nsec: unix.UTIME_NOW}, {Nsec: unix.UTIME_NOW}}, 0
	if r.parameters[2] != 0 {
		data, err := r.memory(r.parameters[2], binary.Size(times))
		if err == nil {
			_, err = binary.Decode(data, binary.NativeEndian, times)
		}
		if err != nil {
			return err
		}
	}
	if r.number(3)&unix.AT_SYMLINK_NOFOLLOW != 0 {
		flags = unix.O_NOFOLLOW
	}
	return g.changing(r, r.number(0), r.parameters[1], flags, func(name string) error { return unix.UtimesNano(name, times) })
}

// connect reaches the proxy, and sockets among the command's mounts.
func (g gate) connect(r *request) error {
	address, err := r.memory(r.parameters[1], min(max(r.number(2), 0), unix.SizeofSockaddrUnix))
	if err != nil || len(address) < 3 {
		return unix.EINVAL
	}
	proxy := &unix.SockaddrInet4{Port: g.proxyPort, Addr: [4]byte{127, 0, 0, 1}}
	switch family, rest := binary.NativeEndian.Uint16(address), address[2:]; {
	case family == unix.AF_INET && g.Proxy && bytes.HasPrefix(rest, append(binary.BigEndian.AppendUint16(nil, uint16(proxy.Port)), proxy.Addr[:]...)):
		return g.swap(r, unix.AF_INET, proxy)
	case family == unix.AF_UNIX && rest[0] != 0:
		return g.using(r, g.Fence.Shown, unix.AT_FDCWD, rest, 0, func(name string) error { return g.swap(r, unix.AF_UNIX, &unix.SockaddrUnix{Name: name}) })
	}
	return unix.ENETUNREACH
}

var fileFlags = regexp.MustCompile(`(?m)^flags:\s*(\d+)`)

// swap puts a connected socket in the place of the thread's own.
func (g gate) swap(r *request, family int, to unix.Sockaddr) error {
	info, _ := os.ReadFile(r.proc("fdinfo/" + strconv.Itoa(r.number(0))))
	found := fileFlags.FindSubmatch(info)
	if found == nil {
		return unix.EBADF
	}
	flags, _ := strconv.ParseUint(string(found[1]), 8, 32)
	fd, err := unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		err = unix.Connect(fd, to)
	}
	if err = errors.Join(err, unix.SetNonblock(fd, flags&unix.O_NONBLOCK != 0)); err != nil {
		return err
	}
	return g.ioctl(unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&struct {
		id                           uint64
		how, source, target, cloexec uint32
	}{r.id, unix.SECCOMP_ADDFD_FLAG_SETFD, uint32(fd), uint32(r.number(0)), uint32(flags & unix.O_CLOEXEC)}))
}
