//! The bytes of a draft's files, which are kept apart from its action and read only when they are needed.

use bytes::Bytes;

use super::{Result, Sealed, Store, StoreError};
use crate::draft::{DraftId, File};

impl Store {
    pub(super) fn seal_files(&self, draft: DraftId, files: &[File]) -> Option<Vec<u8>> {
        let bytes = files
            .iter()
            .map(|file| &file.bytes[..])
            .collect::<Vec<_>>()
            .concat();
        (!bytes.is_empty()).then(|| self.vault.seal(&Sealed::Files.place(draft.0), &bytes))
    }

    /// Gives the files of the draft's current revision their bytes. A blocked draft's are gone.
    pub async fn load_files(&self, draft: DraftId, files: &mut [File]) -> Result<()> {
        self.load_files_of(draft, None, files).await
    }

    pub async fn load_files_of(
        &self,
        draft: DraftId,
        revision: Option<i32>,
        files: &mut [File],
    ) -> Result<()> {
        if files.is_empty() {
            return Ok(());
        }
        let sealed = sqlx::query_scalar(
            "SELECT sealed_files FROM drafts d JOIN revisions r ON draft_id = id AND r.revision = coalesce($2, d.revision) WHERE id = $1",
        );
        let sealed: Option<Vec<u8>> = sealed
            .bind(draft)
            .bind(revision)
            .fetch_one(&self.pool)
            .await?;
        let vault = self.vault.clone();
        let open = move || vault.open(&Sealed::Files.place(draft.0), &sealed.unwrap_or_default());
        let mut rest = Bytes::from(
            tokio::task::spawn_blocking(open)
                .await
                .map_err(|_| StoreError::Overloaded)??,
        );
        // The draft may have been revised since its action was read.
        if files.iter_mut().all(|file| file.take_bytes(&mut rest)) {
            Ok(())
        } else {
            Err(StoreError::Unreadable)
        }
    }
}
