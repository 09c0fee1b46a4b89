//! Reading requests from stdin. The end of input ends the session only once each has its reply.

use std::collections::HashSet;
use std::time::Duration;

use rmcp::RoleServer;
use rmcp::model::{
    ClientJsonRpcMessage, ClientNotification, JsonRpcMessage, RequestId, ServerJsonRpcMessage,
};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use tokio::io::{DuplexStream, Stdin};

const POLL: Duration = Duration::from_millis(100);

/// rmcp's own transport gives running calls five seconds after the end of input, and drops them.
pub(super) struct Stdio {
    inner: AsyncRwTransport<RoleServer, Stdin, DuplexStream>,
    unanswered: HashSet<RequestId>,
    has_input_ended: bool,
}

impl Stdio {
    pub(super) fn new(replies: DuplexStream) -> Self {
        let inner = AsyncRwTransport::new_server(tokio::io::stdin(), replies);
        Self { inner, unanswered: HashSet::new(), has_input_ended: false }
    }

    fn note_received(&mut self, message: &ClientJsonRpcMessage) {
        match message {
            JsonRpcMessage::Request(request) => {
                self.unanswered.insert(request.id.clone());
            }
            // A cancelled request gets no reply.
            JsonRpcMessage::Notification(message) => {
                if let ClientNotification::CancelledNotification(cancelled) = &message.notification
                    && let Some(id) = &cancelled.params.request_id
                {
                    self.unanswered.remove(id);
                }
            }
            JsonRpcMessage::Response(_) | JsonRpcMessage::Error(_) => {}
        }
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = std::io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = std::io::Result<()>> + Send + 'static {
        let answered = match &message {
            JsonRpcMessage::Response(response) => Some(&response.id),
            JsonRpcMessage::Error(error) => error.id.as_ref(),
            JsonRpcMessage::Request(_) | JsonRpcMessage::Notification(_) => None,
        };
        if let Some(id) = answered {
            self.unanswered.remove(id);
        }
        self.inner.send(message)
    }

    /// The service drops this future to send a reply, and then calls it again.
    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        if !self.has_input_ended {
            if let Some(message) = self.inner.receive().await {
                self.note_received(&message);
                return Some(message);
            }
            self.has_input_ended = true;
        }
        while !self.unanswered.is_empty() && !is_stdout_closed() {
            tokio::time::sleep(POLL).await;
        }
        None
    }

    async fn close(&mut self) -> std::io::Result<()> {
        self.inner.close().await
    }
}

#[cfg(unix)]
fn is_stdout_closed() -> bool {
    use rustix::event::{PollFd, PollFlags, Timespec, poll};

    let stdout = std::io::stdout();
    let mut watched = [PollFd::new(&stdout, PollFlags::OUT)];
    poll(&mut watched, Some(&Timespec::default())).is_ok()
        && watched[0].revents().intersects(PollFlags::ERR | PollFlags::HUP)
}

/// Windows cannot tell without writing, so there the running calls finish.
#[cfg(windows)]
fn is_stdout_closed() -> bool {
    false
}
