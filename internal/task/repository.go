package task

import (
	"context"
	"time"
)

// A Repository is a Benchmark whose programs are commits of the user's. All
// its methods may be repeated, since a resume may not know how far one came.
type Repository interface {
	// Head returns where a branch stands now; for "", the one checked out.
	Head(ctx context.Context, branch string) (Head, error)
	// Change compares a tree with a head's, and checks the paths that differ.
	Change(ctx context.Context, from Head, tree string) (Change, error)
	// Combine makes on one tree the change from base to changed. It returns ""
	// if the two conflict.
	Combine(ctx context.Context, base, changed, onto string) (string, error)
	// Commit makes a commit that is on no branch of the user's yet.
	Commit(ctx context.Context, parent Head, tree, message string) (Head, error)
	// Land moves the user's branch, and their files, from a commit to its child.
	Land(ctx context.Context, parent, child Head) (Landing, error)
	// SetAside puts a commit that cannot land on a new branch.
	SetAside(ctx context.Context, parent, child Head) (Head, error)
}

// A Head is a commit on a branch.
type Head struct {
	Branch string `json:"branch"`
	Commit string `json:"commit"`
	Tree   string `json:"tree"`
}

// A Change is the difference between two trees.
type Change struct {
	// Paths holds both names of a rename.
	Paths []string `json:"paths"`
	Patch string   `json:"patch,omitempty"`
	// Forbidden says why the change may not be made, if it may not.
	Forbidden string `json:"forbidden,omitempty"`
}

// A Landing says how Land went. The zero Landing means that the commit landed.
type Landing struct {
	// Moved is where the branch stands, if the user has moved it.
	Moved *Head `json:"moved,omitempty"`
	// Blocked says what work of the user's is in the way, if any is.
	Blocked string `json:"blocked,omitempty"`
}

// A Setting is what a repository's commands need to know of the moment.
type Setting struct {
	// Head is the commit that the tree at hand is a change to.
	Head Head
	Env  []string
	// Timeout bounds one evaluation, if it is not zero.
	Timeout time.Duration
}
