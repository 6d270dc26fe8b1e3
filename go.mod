module etude

go 1.26.0

require (
	github.com/agnivade/levenshtein v1.2.2
	github.com/elastic/go-seccomp-bpf v1.6.0
	golang.org/x/sys v0.51.0
)

require golang.org/x/net v0.41.0 // indirect
