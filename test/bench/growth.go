package main

import (
	"fmt"
	"time"

	"github.com/rlfs/rlfs/test/rig"
)

// growth holds jobs to a cost that grows no faster than their size.
func growth(b *bench) {
	b.tenfold("appending to so many partitions", 2000, b.scatter)
	b.tenfold("compacting so many tiny files", 2000, b.compactScattered)
	b.tenfold("ls -l of the changes of so many tables", 500, b.listChanges)
	b.tenfold("a partition's listing after a commit, among so many", 2000, b.listAfterCommit)
}

// imports holds an import to a cost that grows no faster than the history.
func imports(b *bench) {
	duck := rig.NewDuck(b.T)
	roots := 0
	of := func(snapshots int) contender {
		catalog := b.AppendOnlyDuckLake(duck, fmt.Sprint(snapshots), snapshots)
		return contender{fmt.Sprint(snapshots), func() time.Duration {
			roots++
			return timed(func() { b.Run("import", fmt.Sprint("lake", roots), catalog) })
		}}
	}

	results := b.compare("importing so many snapshots", *rounds, of(1000), of(10_000))
	atMost("ten times the snapshots, over the time of one", ratio(results["10000"], results["1000"]), 11)
}

// tenfold compares a job on a new root with the same at ten times the size.
func (b *bench) tenfold(title string, size int, job func(root string, size int) time.Duration) {
	of := func(size int) contender {
		return contender{fmt.Sprint(size), func() time.Duration {
			root := rig.TempDir(b.T) + "/lake"
			b.Run("init", root)
			return job(root, size)
		}}
	}

	results := b.compare(title, min(*rounds, 3), of(size), of(10*size))
	atMost("ten times the size, over the time of one", ratio(results[fmt.Sprint(10*size)], results[fmt.Sprint(size)]), 12)
}

// scatter makes a table with a file in each of some partitions.
func (b *bench) scatter(root string, partitions int) time.Duration {
	rows := rig.NewDuck(b.T).Save(b.Path("rows.parquet"), fmt.Sprintf("SELECT range AS id, range %% %d AS p FROM range(%d)", partitions, 10*partitions))
	b.Run("create", root, "t", "id BIGINT, p BIGINT", "--partition-by", "p")
	return timed(func() { b.Run("append", root, "t", rows) })
}

func (b *bench) compactScattered(root string, files int) time.Duration {
	b.scatter(root, files)
	b.Run("alter", root, "t", "partition-by", "")
	return timed(func() { b.Run("compact", root) })
}

func (b *bench) listChanges(root string, tables int) time.Duration {
	w := b.StartWriter(root)
	defer w.Stop()

	creations := make([]string, tables)
	for i := range creations {
		creations[i] = fmt.Sprintf(`{"create": {"table": "t%d", "columns": "id INT"}}`, i)
	}
	snapshot := w.Apply(creations...)

	mount, stop := b.coldMount(root)
	defer stop()
	return timed(func() { b.Exec("ls", "-l", mount.Path("@changes", snapshot, "main")) })
}

func (b *bench) listAfterCommit(root string, partitions int) (took time.Duration) {
	const commits, partition = 10, "main/t/@partitions/p_key=7"
	b.scatter(root, partitions)
	w := b.StartWriter(root)
	defer w.Stop()
	mount, stop := b.coldMount(root)
	defer stop()

	mount.List(partition)
	for range commits {
		w.Apply(rig.AppendText("t", "id,p\n1,7\n"))
		took += timed(func() { mount.List(partition) })
	}
	return took / commits
}
