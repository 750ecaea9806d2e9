package api_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/yesonce/yesonce/api"
)

func ExampleClient_Submit() {
	gate := api.New(os.Getenv("YESONCE_URL"), os.Getenv("YESONCE_TOKEN"))
	action, err := gate.Submit(context.Background(), api.Submission{
		Tool:   "refund",
		Args:   json.RawMessage(`{"charge": "ch_1", "cents": 4200}`),
		Key:    "refund-881",
		Reason: "Charged twice",
		Wait:   time.Hour,
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(action.Happened, action.Next)
}
