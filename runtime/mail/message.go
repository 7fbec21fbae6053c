package mail

import (
	"cmp"
	"errors"
	"fmt"
	"net/mail"
	"os"
	"path/filepath"
	"slices"
	"strings"

	gomail "github.com/wneessen/go-mail"

	"github.com/sluice-etl/sluice/runtime/internal/storage"
	"github.com/sluice-etl/sluice/runtime/logs"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/workflow"
)

// longestSubject is in characters. A cause can run to pages, and servers refuse a header that does.
const longestSubject = 200

func compose(a *workflow.Attempt, options spec.Mail) (*gomail.Msg, error) {
	message := gomail.NewMsg(gomail.WithNoDefaultUserAgent())
	for _, header := range []struct {
		name      gomail.AddrHeader
		templates []string
	}{
		{gomail.HeaderFrom, []string{options.From}}, {gomail.HeaderReplyTo, []string{options.ReplyTo}},
		{gomail.HeaderTo, options.To}, {gomail.HeaderCc, options.Cc}, {gomail.HeaderBcc, options.Bcc},
	} {
		list, err := addresses(a, header.templates)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", header.name, err)
		}
		if len(list) > 0 {
			message.SetAddrHeaderFromMailAddress(header.name, list...)
		}
	}
	message.Subject(oneLine(a.Mask(a.Expand(options.Subject))))
	message.SetGenHeader("Auto-Submitted", "auto-generated") // so that no out-of-office reply comes back

	account := a.Report()
	parts := []string{strings.TrimSpace(a.Expand(options.Body))}
	if options.Summary {
		parts = append(parts, summary(account, a.Causes()))
	}
	parts = append(parts, attach(a, options, account, message))
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	message.SetBodyString(gomail.TypeTextPlain, strings.ToValidUTF8(a.Mask(strings.Join(parts, "\n\n")), "?")+"\n")
	return message, nil
}

// addresses reads templates that each give no address, one, or several with commas between.
func addresses(a *workflow.Attempt, templates []string) (all []*mail.Address, err error) {
	for _, template := range templates {
		text := strings.TrimSpace(a.Expand(template))
		if text == "" {
			continue
		}
		list, err := mail.ParseAddressList(text)
		if err != nil || logs.Printable(text) != text {
			return nil, fmt.Errorf("%q is not an address, or a list of them with commas between", a.Mask(text))
		}
		all = append(all, list...)
	}
	return all, nil
}

// oneLine keeps text from data from ending its header.
func oneLine(text string) string {
	runes := []rune(strings.Join(strings.Fields(logs.Printable(text)), " "))
	if len(runes) > longestSubject {
		runes = append(runes[:longestSubject-1], '…')
	}
	return string(runes)
}

// attach adds the files that exist and fit, and returns a note on each. No trouble with a file holds up the mail.
func attach(a *workflow.Attempt, options spec.Mail, account *report.Run, message *gomail.Msg) string {
	var paths, notes []string
	for _, file := range account.Files {
		if options.AttachRejects && file.Rejects && file.Rows > 0 {
			paths = append(paths, cmp.Or(file.Unmasked, file.Path))
		}
	}
	for _, template := range options.Attach {
		found, err := workflow.Find(a.Expand(template))
		if err != nil {
			notes = append(notes, fmt.Sprintf("Not attached: %v", err))
		}
		paths = append(paths, found...)
	}

	room, seen := options.AttachLimit, map[string]bool{}
	for _, path := range paths {
		if storage.Remote(path) {
			notes = append(notes, fmt.Sprintf("Not attached: %s (it is in object storage)", path))
			continue
		}
		absolute, _ := filepath.Abs(path)
		if absolute = cmp.Or(absolute, path); seen[absolute] {
			continue
		}
		seen[absolute] = true
		info, err := os.Stat(path)
		switch {
		case errors.Is(err, os.ErrNotExist):
			continue
		case err != nil:
		case !info.Mode().IsRegular():
			err = errors.New("it is not a plain file")
		case info.Size() > room:
			err = fmt.Errorf("its %s would pass the limit of %s", report.Bytes(info.Size()), report.Bytes(options.AttachLimit))
		default:
			err = attachFile(message, path, a.Mask(filepath.Base(path)))
		}
		if err != nil {
			notes = append(notes, fmt.Sprintf("Not attached: %s (%v)", absolute, err))
			continue
		}
		room -= info.Size()
		notes = append(notes, "Attached: "+absolute)
	}
	return strings.Join(notes, "\n")
}

func attachFile(message *gomail.Msg, path, name string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return message.AttachReader(oneLine(name), file)
}
