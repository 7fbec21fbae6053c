package mail

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/mail"
	"path/filepath"
	"slices"
	"strings"
	"time"

	gomail "github.com/wneessen/go-mail"

	"github.com/sluice-etl/sluice/runtime/logs"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/workflow"
)

// longestSubject is in characters. A cause can run to pages, and servers refuse a header that does.
const longestSubject = 200

// letter is a mail before it is known how much of it the server will take.
type letter struct {
	// header has all but the text and the files.
	header     *gomail.Msg
	sender     string
	recipients []string
	text       string
	files      []*attachment
	mask       func(string) string
}

func compose(a *workflow.Attempt, options spec.Mail) (*letter, error) {
	l := &letter{header: gomail.NewMsg(gomail.WithNoDefaultUserAgent()), mask: a.Mask}
	if err := l.address(a, options); err != nil {
		return nil, err
	}
	l.header.Subject(oneLine(a.Mask(a.Expand(options.Subject))))
	l.header.SetGenHeader("Auto-Submitted", "auto-generated") // so that no out-of-office reply comes back

	if options.AttachRejects || len(options.Attach) > 0 {
		a.AwaitRejects()
		l.files = findAttachments(a, options)
	}
	l.text = strings.TrimSpace(a.Expand(options.Body))
	if options.Summary {
		l.text = paragraphs(l.text, summary(a.Report(), a.Causes()))
	}
	l.text = a.Mask(l.text)
	return l, nil
}

// address passes over a malformed address with a warning, as long as the mail has a sender and a recipient.
func (l *letter) address(a *workflow.Attempt, options spec.Mail) error {
	var malformed []error
	for _, header := range []struct {
		name      gomail.AddrHeader
		templates []string
	}{
		{gomail.HeaderFrom, []string{options.From}}, {gomail.HeaderReplyTo, []string{options.ReplyTo}},
		{gomail.HeaderTo, options.To}, {gomail.HeaderCc, options.Cc}, {gomail.HeaderBcc, options.Bcc},
	} {
		var all []*mail.Address
		for _, template := range header.templates {
			text := strings.TrimSpace(a.Expand(template))
			found, err := mail.ParseAddressList(text)
			if err == nil && logs.Printable(text) == text {
				all = append(all, found...)
			} else if text != "" {
				malformed = append(malformed,
					report.Errorf("%s: %q is not an address, or a list of them with commas between",
						report.Safe(header.name), a.Mask(text)))
			}
		}
		if len(all) > 0 {
			l.header.SetAddrHeaderFromMailAddress(header.name, all...)
		}
	}
	sender, senderErr := l.header.GetSender(false)
	recipients, err := l.header.GetRecipients()
	if err := cmp.Or(senderErr, err); err != nil {
		return cmp.Or(errors.Join(malformed...), err)
	}
	for _, err := range malformed {
		a.Warnf("%v", err)
	}
	l.sender, l.recipients = sender, recipients
	return nil
}

// render returns the mail as it is sent. To fit a limit, which is 0 for none, it drops attachments, the largest
// first, and then the end of the text.
func (l *letter) render(limit int) ([]byte, error) {
	text := paragraphs(l.text, l.mask(l.notes()))
	for {
		encoded, err := l.encode(text)
		if err != nil || limit <= 0 || len(encoded) <= limit {
			return encoded, err
		}
		const cut = "\n[The rest is too long for the mail server.]"
		switch {
		case l.dropLargest(fmt.Errorf("the server takes a mail of up to %s", report.Bytes(int64(limit)))):
			text = paragraphs(l.text, l.mask(l.notes()))
		case len(text) > 4*len(cut):
			text = text[:len(text)/2] + cut
		default:
			return encoded, nil // it is for the server to refuse
		}
	}
}

func (l *letter) encode(text string) ([]byte, error) {
	l.header.UnsetAllAttachments()
	l.header.SetBodyString(gomail.TypeTextPlain, strings.ToValidUTF8(text, "?")+"\n")
	for _, f := range l.files {
		if f.omitted == nil {
			l.header.AttachReadSeeker(oneLine(l.mask(filepath.Base(f.path))), bytes.NewReader(f.content))
		}
	}
	var encoded bytes.Buffer
	_, err := l.header.WriteTo(&encoded)
	return encoded.Bytes(), err
}

func paragraphs(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n\n")
}

// oneLine keeps text from data from ending its header.
func oneLine(text string) string {
	runes := []rune(strings.Join(strings.Fields(logs.Printable(text)), " "))
	if len(runes) > longestSubject {
		runes = append(runes[:longestSubject-1], '…')
	}
	return string(runes)
}

// How many of a step's error codes are listed, and how many warnings.
const mostCodes, mostWarnings = 5, 20

// summary tells what has happened so far, from a public report. It uses no columns, since mail is read in any font.
func summary(account *report.Run, causes []report.Cause) string {
	var text strings.Builder
	for i := range causes {
		causes[i] = causes[i].InPublic()
		cause := causes[i]
		fmt.Fprintf(&text, "Action %s failed", cause.Action)
		if cause.Step != "" {
			fmt.Fprintf(&text, " at step %s", cause.Step)
		}
		fmt.Fprintf(&text, ": %s\n\n", cause.Message)
	}
	fmt.Fprintf(&text, "Workflow %s, run %s, started %s UTC\n",
		account.Workflow, account.ID, account.Started.Format(time.DateTime))
	listActions(&text, account.Actions, "", causes)
	for _, warning := range account.Warnings[:min(len(account.Warnings), mostWarnings)] {
		fmt.Fprintf(&text, "Warning: %s\n", warning)
	}
	if more := len(account.Warnings) - mostWarnings; more > 0 {
		fmt.Fprintf(&text, "The log has %s.\n", report.Plural(int64(more), "more warning"))
	}
	return strings.TrimSpace(text.String())
}

func listActions(text *strings.Builder, actions []report.Action, indent string, told []report.Cause) {
	for _, action := range actions {
		if action.Status == report.Skipped {
			continue
		}
		fmt.Fprintf(text, "%s- %s: %s", indent, action.Name, action.Outcome())
		isSame := func(c report.Cause) bool { return c.Message == action.Cause.Message }
		if action.Cause != nil && !slices.ContainsFunc(told, isSame) {
			fmt.Fprintf(text, " (%s)", action.Cause.Message)
		}
		if len(action.Runs) == 0 {
			text.WriteString("\n")
			continue
		}
		fmt.Fprintf(text, ", %s read, %s written, %s rejected\n",
			report.Plural(action.Read, "row"), report.Count(action.Written), report.Count(action.Rejected))
		last := action.Runs[len(action.Runs)-1]
		listActions(text, last.Actions, indent+"    ", told)
		for _, step := range last.Steps {
			if step.Rejected > 0 {
				fmt.Fprintf(text, "%s    %s rejected %s of %s: %s\n", indent, step.Name,
					report.Count(step.Rejected), report.Plural(step.Read, "row"), codes(step.Errors))
			}
		}
	}
}

func codes(errors []report.Code) string {
	var parts []string
	for _, code := range errors[:min(len(errors), mostCodes)] {
		parts = append(parts, code.Code+" "+report.Count(code.Count))
	}
	return strings.Join(parts, ", ")
}
