package application

import (
	"context"
	"testing"

	"github.com/tsuna/gohbase"
	"github.com/tsuna/gohbase/hrpc"

	"minicluster"
)

func TestAWriteSurvivesItsServer(t *testing.T) {
	t.Parallel()
	cluster := minicluster.Start(t)
	cluster.Run("create-table", "users")
	client := gohbase.NewClient(cluster.ZooKeeper)
	defer client.Close()
	ctx := context.Background()

	server := cluster.ServerFor("users", "ada")
	synced := cluster.At(minicluster.AfterLogSync, minicluster.Table("users")).Hold()
	put, _ := hrpc.NewPutStr(ctx, "users", "ada", map[string]map[string][]byte{"info": {"city": []byte("London")}})
	written := make(chan error)
	go func() {
		_, err := client.Put(put)
		written <- err
	}()
	synced.Reached()
	server.Kill()
	if err := <-written; err != nil {
		t.Fatal(err)
	}

	get, _ := hrpc.NewGetStr(ctx, "users", "ada")
	if row, err := client.Get(get); err != nil || string(row.Cells[0].Value) != "London" {
		t.Fatal(row, err)
	}
	if cluster.ServerFor("users", "ada").ID == server.ID {
		t.Error("the dead server still has the row")
	}
}
