// Demo drives both servers over stdio, on a private MariaDB with a small shop, and prints each call and reply.
// It runs from the repository's root, after `make build`.
package main

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"mcp-servers/shared/dev/testkit"
)

//go:embed shop.sql
var shopSQL string

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	fmt.Println("Starting a private MariaDB in a temporary folder...")
	server, err := testkit.StartServer()
	if err != nil {
		return err
	}
	defer server.Close()
	shop, err := server.CreateDatabase("shop")
	if err != nil {
		return err
	}
	if _, err := shop.DB.ExecContext(ctx, shopSQL); err != nil {
		return err
	}

	s := &stage{ctx: ctx, env: shop.Env()}
	defer s.close()
	db, first, second := s.connect("mcp-db", "agent"), s.connect("mcp-tasks", "agent-a"), s.connect("mcp-tasks", "agent-b")
	readAndWrite(db)
	undoAMistake(db)
	mergeCustomers(db)
	oneTask(first)
	planForTwo(first, second)
	first.leave()
	second.leave()
	showLog(db)
	workOvernight(s, filepath.Join(server.Dir, "work"))
	if s.err == nil {
		fmt.Println("\nDone. Removing the private MariaDB.")
	}
	return s.err
}
