package inbox

import (
	"context"
	"net/http"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/audit"
	"github.com/yesonce/yesonce/web"
)

// MountReceipts lets people download a receipt from an action's page.
func (in *Inbox) MountReceipts(log *audit.Log) {
	in.AddPanel(func(_ context.Context, _ action.Principal, a *action.Action) (templ.Component, error) {
		return web.ReceiptLink(a.ID), nil
	})
	in.SignedIn(http.MethodGet, "/actions/:id/receipt", func(c echo.Context) error {
		a, err := in.requestedAction(c)
		if err != nil {
			return err
		}
		receipt, err := log.Receipt(c.Request().Context(), a.ID)
		if err != nil {
			return err
		}
		c.Response().Header().Set("Content-Disposition", `attachment; filename="receipt-`+a.ID+`.json"`)
		return c.Blob(http.StatusOK, "application/json", receipt)
	})
}
