package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/spf13/cobra"
	"github.com/sqlgate/sqlgate/internal/http/api"
	"github.com/sqlgate/sqlgate/internal/http/client"
	"github.com/sqlgate/sqlgate/internal/http/mcp"
	"github.com/sqlgate/sqlgate/internal/tutor"
)

// withdrawTime bounds the last request of a command that is being stopped.
const withdrawTime = 5 * time.Second

func mcpCommand(r *remote) *cobra.Command {
	cmd := &cobra.Command{
		Use: "mcp", Short: "Serve a sandbox's tools to an AI tutor, by MCP over standard input and output",
		Long: `Serve a sandbox's tools to an AI tutor, by the Model Context Protocol over standard
input and output. The tutor's program starts this command, which calls a running gate.

SQLGATE_TOKEN holds a tutor's token or the sandbox's own, and so says which sandbox is
meant. With --sandbox, the command issues itself a tutor's token, and withdraws it at the end.`,
		Example: `  SQLGATE_TOKEN=TOKEN sqlgate mcp --url https://sqlgate.example.edu
  sqlgate mcp --sandbox ID --read-only`,
		Args: takes(cobra.NoArgs),
	}
	id := cmd.Flags().String("sandbox", "", "The id of a sandbox for which to issue a tutor's token.")
	readOnly := cmd.Flags().Bool("read-only", false, readOnlyHelp+" It needs --sandbox.")
	cmd.RunE = r.run(func(cmd *cobra.Command, c client.Client, _ []string) error {
		c.Token = cmp.Or(tokenVariable(), c.Token)
		switch {
		case *id != "":
			return serveWithNewToken(cmd.Context(), c, *id, *readOnly)
		case *readOnly:
			return errors.New("--read-only needs --sandbox; or put a token from `sqlgate tutor create --read-only` in SQLGATE_TOKEN")
		}
		return serveTools(cmd.Context(), c)
	})
	return cmd
}

func serveWithNewToken(ctx context.Context, c client.Client, id string, readOnly bool) error {
	token, err := c.IssueTutorToken(ctx, id, api.TutorTokenRequest{Name: "sqlgate mcp", ReadOnly: readOnly})
	if err != nil {
		return err
	}
	err = serveTools(ctx, client.Client{URL: c.URL, Token: token.Secret})
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), withdrawTime)
	defer cancel()
	return errors.Join(err, c.WithdrawTutorToken(ctx, id, token.ID))
}

func serveTools(ctx context.Context, c client.Client) error {
	me, err := c.Identity(ctx)
	if err != nil {
		return err
	}
	if me.Sandbox == "" {
		return errors.New("a staff token is for no one sandbox; give --sandbox, or put a tutor's token in SQLGATE_TOKEN")
	}
	sb, err := c.Sandbox(ctx, me.Sandbox)
	if err != nil {
		return err
	}
	tools, err := c.Tools(ctx)
	if err != nil {
		return err
	}
	return mcp.Toolset{
		Instructions: tutor.Instructions(sb.Engine, sb.Dataset, me.ReadOnly), Tools: tools,
		Call: func(ctx context.Context, name string, arguments json.RawMessage) (tutor.ToolResult, error) {
			return c.CallTool(ctx, sb.ID, name, arguments)
		},
	}.ServeStdio(ctx)
}
