package sandbox

import (
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	checkEvery = 100 * time.Millisecond
	clockTick  = 10 * time.Millisecond // the unit of times in /proc
)

// A process is one line of the keeper's census.
type process struct {
	pid, parent int64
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
	case l.DiskBytes > 0 && p.Sealed && scratchBytes() > l.DiskBytes:
		return Disk
	}
	return ""
}

// scratchBytes counts a block for each file too, since empty ones cost memory.
func scratchBytes() (used int64) {
	for _, dir := range scratch {
		var fs syscall.Statfs_t
		if syscall.Statfs(dir, &fs) == nil {
			used += int64(fs.Blocks-fs.Bfree+fs.Files-fs.Ffree) * fs.Bsize
		}
	}
	return used
}

func descendants() []process {
	entries, _ := os.ReadDir("/proc")
	children := map[int64][]process{}
	for _, entry := range entries {
		if atoi(entry.Name()) == 0 {
			continue
		}
		if each, alive := readProcess(entry.Name()); alive {
			children[each.parent] = append(children[each.parent], each)
		}
	}
	found := children[int64(os.Getpid())]
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i].pid]...)
	}
	return found
}

func readProcess(pid string) (process, bool) {
	stat, _ := os.ReadFile("/proc/" + pid + "/stat")
	// The name in brackets may hold anything, so fields are counted from its end.
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	if len(fields) < 22 {
		return process{}, false
	}
	field := func(number int) int64 { return atoi(fields[number-3]) } // as proc(5) numbers them
	return process{
		pid:         atoi(pid),
		parent:      field(4),
		cpu:         time.Duration(field(14)+field(15)) * clockTick,
		reapedCPU:   time.Duration(field(16)+field(17)) * clockTick,
		threads:     int(field(20)),
		memoryBytes: field(24) * int64(os.Getpagesize()),
	}, true
}

func atoi(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}
