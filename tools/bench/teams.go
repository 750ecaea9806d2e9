//go:build linux

package main

import (
	"context"
	"fmt"
	"regexp"
)

const teamCount, pendingPerTeam = 100, 200

var shownToken = regexp.MustCompile(`id="secret">([^<]+)`)

// teams compares the inbox of a reviewer in one team of many with that of a gate that has only this team's work, and no teams.
func (b *bench) teams(ctx context.Context, _ options) error {
	var gates []*server
	for _, count := range []int{0, teamCount} {
		s, err := b.start(ctx, yesonce)
		if err != nil {
			return err
		}
		defer s.stop()
		if count == 0 {
			_, err = s.leavePending(ctx, pendingPerTeam)
		} else {
			err = fillTeams(ctx, s, count)
		}
		if err != nil {
			return err
		}
		gates = append(gates, s)
	}
	took, err := timeInboxes(ctx, fmt.Sprintf("<title>(%d) Inbox", pendingPerTeam), gates...)
	if err != nil {
		return err
	}
	fmt.Printf("| median ms | no teams, %d pending | one team of %d, each with %[1]d pending | ratio |\n|---|--:|--:|--:|\n", pendingPerTeam, teamCount)
	fmt.Printf("| a reviewer's inbox | %.2f | %.2f | %.2f |\n\n", took[0], took[1], took[1]/took[0])
	return nil
}

// fillTeams gives each team an agent with pending actions, and makes s's reviewer one in the team that came last.
func fillTeams(ctx context.Context, s *server, count int) error {
	admin, err := s.signIn(ctx, s.asAdmin)
	if err != nil {
		return err
	}
	defer admin.close()
	hire := func(role string, team int) (string, error) {
		page, err := admin.call("POST", "/admin/tokens", admin.cookie+"\r\n"+formType, fmt.Sprintf("name=%s-%d&role=%[1]s&teams=team-%[2]d", role, team))
		if token := shownToken.FindStringSubmatch(page); token != nil {
			return bearer + token[1], nil
		}
		return "", fmt.Errorf("the admin page shows no token: %w", err)
	}
	for team := range count {
		if s.asAgent, err = hire("agent", team); err != nil {
			return err
		}
		if _, err = s.leavePending(ctx, pendingPerTeam); err != nil {
			return err
		}
	}
	s.asReviewer, err = hire("reviewer", count-1)
	return err
}
