// The first calls from go-redis. Usage: go run . URL [--cluster]
package main

import (
	"context"
	"fmt"
	"hash/crc32"
	"log"
	"os"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

const tries = 100

type game struct {
	client  redis.UniversalClient
	buckets uint32
}

// call sends a command, and repeats it after TRYAGAIN with a longer wait each time.
func (g *game) call(ctx context.Context, command ...any) *redis.Cmd {
	for attempt := 1; ; attempt++ {
		reply := g.client.Do(ctx, command...)
		if !redis.IsTryAgainError(reply.Err()) || attempt == tries {
			return reply
		}
		time.Sleep(time.Duration(attempt) * 10 * time.Millisecond)
	}
}

func (g *game) bucketOf(member string) string {
	return fmt.Sprint("game:", crc32.ChecksumIEEE([]byte(member))%g.buckets)
}

// add returns the new score. With an ID, an increment counts once however often it is sent.
func (g *game) add(ctx context.Context, member string, points int, match string) (string, error) {
	for {
		reply, err := g.call(ctx, "LB.INCRBY", g.bucketOf(member), points, member, "ID", match).Slice()
		if err == nil {
			return reply[1].(string), nil
		}
		if !redis.HasErrorPrefix(err, "WRONGBUCKET") {
			return "", err
		}
		// The set has grown, and the error ends with its new count.
		words := strings.Fields(err.Error())
		must(fmt.Sscan(words[len(words)-1], &g.buckets))
	}
}

func connect(url string, isCluster bool) redis.UniversalClient {
	if isCluster {
		return redis.NewClusterClient(must(redis.ParseClusterURL(url)))
	}
	return redis.NewClient(must(redis.ParseURL(url)))
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	if len(os.Args) < 2 {
		log.Fatal("give a URL, such as redis://127.0.0.1:6379")
	}
	ctx := context.Background()
	g := game{client: connect(os.Args[1], os.Args[len(os.Args)-1] == "--cluster"), buckets: 4}
	defer g.client.Close()

	must(g.call(ctx, "LB.CREATE", "game:0", "BUCKETS", g.buckets, "DAILY", 7).Result())
	for _, result := range []struct {
		member string
		points int
	}{{"zoë", 50}, {"bob", 50}, {"ann", 70}} {
		fmt.Println(result.member, "has", must(g.add(ctx, result.member, result.points, "match-1")))
	}
	for _, row := range must(g.call(ctx, "LB.TOP", "game:0", 10, "PERIOD", "daily").Slice()) {
		fmt.Printf("today %d. %s %s\n", row.([]any)...)
	}
	fmt.Println("bob is number", must(g.call(ctx, "LB.RANK", g.bucketOf("bob"), "bob").Int64()))
}
