// First-row creates a table, writes a cell and prints the value that it reads back.
//
// It prints a line once it has started, and only then reads ZooKeeper's address from its input, so
// that its own launch is not timed with the cluster's.
package main

import (
	"context"
	"fmt"
	"log"
	"log/slog"

	"github.com/tsuna/gohbase"
	"github.com/tsuna/gohbase/hrpc"
)

const table, row = "first", "row"

func main() {
	slog.SetLogLoggerLevel(slog.LevelWarn)
	fmt.Println("waiting")
	var zooKeeper string
	if _, err := fmt.Scanln(&zooKeeper); err != nil {
		log.Fatalf("no ZooKeeper address: %v", err)
	}
	value, err := firstRow(context.Background(), zooKeeper)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s\n", value)
}

func firstRow(ctx context.Context, zooKeeper string) ([]byte, error) {
	create := hrpc.NewCreateTable(ctx, []byte(table), map[string]map[string]string{"f": nil})
	if err := gohbase.NewAdminClient(zooKeeper).CreateTable(create); err != nil {
		return nil, err
	}
	// By default it holds each call for 20 ms, in case more come to batch it with.
	client := gohbase.NewClient(zooKeeper, gohbase.RpcQueueSize(1))
	cells := map[string]map[string][]byte{"f": {"q": []byte("written")}}
	put, err := hrpc.NewPutStr(ctx, table, row, cells)
	if err != nil {
		return nil, err
	}
	if _, err := client.Put(put); err != nil {
		return nil, err
	}
	get, err := hrpc.NewGetStr(ctx, table, row)
	if err != nil {
		return nil, err
	}
	result, err := client.Get(get)
	if err != nil {
		return nil, err
	}
	if len(result.Cells) != 1 {
		return nil, fmt.Errorf("wrote one cell and read %v", result)
	}
	return result.Cells[0].Value, nil
}
