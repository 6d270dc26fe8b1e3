package sandbox

import (
	"os"
	"strconv"
	"syscall"
	"time"
)

const checkEvery = 100 * time.Millisecond

// A process is one line of the keeper's census.
type process struct {
	pid, parent int64
	group       int64
	threads     int
	cpu         time.Duration // its own
	reapedCPU   time.Duration // that of the children that it has waited for
	memoryBytes int64
}

// brokenLimit names a limit that the keeper's descendants together exceed.
// Resource limits hold each process alone; this catches the sum.
func brokenLimit(p plan) Limit {
	self, _ := readProcess("self")
	total := process{cpu: self.reapedCPU}
	for _, each := range descendants() {
		total.threads += each.threads
		total.cpu += each.cpu + each.reapedCPU
		total.memoryBytes += each.memoryBytes
	}
	switch l := p.Limits; {
	case l.Processes > 0 && total.threads > l.Processes:
		return Processes
	case l.CPU > 0 && total.cpu > l.CPU:
		return CPU
	case l.MemoryBytes > 0 && total.memoryBytes > l.MemoryBytes:
		return Memory
	case l.DiskBytes > 0 && p.Sealed && scratchBytes(p.Fence) > l.DiskBytes:
		return Disk
	}
	return ""
}

// scratchBytes counts a block for each file too, since empty ones cost memory.
func scratchBytes(f *fence) (used int64) {
	if f != nil {
		return f.scratchBytes()
	}
	for _, dir := range scratch {
		var fs syscall.Statfs_t
		if syscall.Statfs(dir, &fs) == nil {
			used += int64(fs.Blocks-fs.Bfree+fs.Files-fs.Ffree) * int64(fs.Bsize) //nolint:unconvert // its type differs between systems
		}
	}
	return used
}

func descendants() []process {
	children := map[int64][]process{}
	for _, each := range census() {
		children[each.parent] = append(children[each.parent], each)
	}
	found := children[int64(os.Getpid())]
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i].pid]...)
	}
	return found
}

func atoi(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}
