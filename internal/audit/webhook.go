package audit

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

const webhookTimeout = 10 * time.Second

var webhookClient = &http.Client{
	Timeout:       webhookTimeout,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// Send posts a seal, signed as Standard Webhooks says if there is a secret. No error holds the URL or the secret.
func Send(ctx context.Context, seal Seal, url, secret string) error {
	body, err := json.Marshal(seal)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return errors.New("its url is not a URL")
	}
	// The id depends on the checkpoint alone, so it is the same for every try and every process.
	sum := sha256.Sum256([]byte(seal.Note))
	id, now := fmt.Sprintf("chk_%x", sum[:16]), time.Now()
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Webhook-Id", id)
	request.Header.Set("Webhook-Timestamp", strconv.FormatInt(now.Unix(), 10))
	if secret != "" {
		signer, err := webhooks.NewWebhook(secret)
		if err != nil {
			return errors.New("its secret is not whsec_ and then base64")
		}
		signature, err := signer.Sign(id, now, body)
		if err != nil {
			return err
		}
		request.Header.Set("Webhook-Signature", signature)
	}
	response, err := webhookClient.Do(request)
	if err != nil {
		return errors.New("it cannot be reached, or did not answer in time")
	}
	_ = response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("it answered %d", response.StatusCode)
	}
	return nil
}
