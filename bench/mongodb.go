package main

import (
	"context"
	"fmt"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/sqlgate/sqlgate/internal/engine"
)

const documents = 1000

func mongodbRows() []row {
	return []row{workload{engine: "mongodb", fill: fillItems, run: findByID}.against("MongoDB find by id, 8 clients", haproxy(), 0.8)}
}

func mongoOptions(login engine.Login) *options.ClientOptions {
	return options.Client().ApplyURI(fmt.Sprintf("mongodb://%s:%s@%s/%[1]s?directConnection=true", login.Name, login.Password, address(login)))
}

func fillItems(ctx context.Context, r *rig) error {
	c, err := mongo.Connect(mongoOptions(r.gate))
	if err != nil {
		return err
	}
	defer c.Disconnect(ctx) //nolint:errcheck // The work is done by then.
	items := make([]bson.D, documents)
	for i := range items {
		items[i] = bson.D{{Key: "_id", Value: i}, {Key: "name", Value: fmt.Sprint("item ", i)}}
	}
	_, err = c.Database(r.gate.Name).Collection("items").InsertMany(ctx, items)
	return err
}

func findByID(ctx context.Context, login engine.Login, length time.Duration) (float64, error) {
	const clients, warmUp = 8, 300 * time.Millisecond
	c, err := mongo.Connect(mongoOptions(login))
	if err != nil {
		return 0, err
	}
	defer c.Disconnect(ctx) //nolint:errcheck // The work is done by then.
	items := c.Database(login.Name).Collection("items")
	find := func(n int) error { return items.FindOne(ctx, bson.D{{Key: "_id", Value: n % documents}}).Err() }
	// The driver opens its connections on first use.
	if _, err := repeat(clients, warmUp, find); err != nil {
		return 0, err
	}
	return repeat(clients, length, find)
}
