#include "common/journal.h"

#include <fcntl.h>
#include <unistd.h>

bool journal_open(struct journal *journal, const char *folder)
{
    journal->offset = 0;
    return format_path(journal->file.path, "%s/" JOURNAL_NAME, folder) &&
           (owned_file_open(&journal->file, O_RDWR | O_APPEND | O_CREAT | O_EXCL) ||
            owned_file_open(&journal->file, O_RDWR | O_APPEND));
}

void journal_close(struct journal *journal)
{
    owned_file_close(&journal->file);
}

static bool is_usable(struct journal *journal)
{
    return owned_file_is_open(&journal->file) ||
           (journal->file.is_known && owned_file_reopen(&journal->file));
}

bool journal_append(struct journal *journal, const struct journal_entry *entry)
{
    return is_usable(journal) && write(journal->file.fd, entry, sizeof(*entry)) == sizeof(*entry);
}

bool journal_next(struct journal *journal, struct journal_entry *entry)
{
    if (!is_usable(journal) ||
        pread(journal->file.fd, entry, sizeof(*entry), journal->offset) != sizeof(*entry))
        return false;
    journal->offset += (off_t)sizeof(*entry);
    return true;
}
