//! Accepts connections, within limits on their number and on how long they may stand still.

use std::collections::HashMap;
use std::net::{IpAddr, SocketAddr};
use std::pin::pin;
use std::sync::{Arc, Weak};
use std::time::Duration;

use axum::Router;
use axum::extract::ConnectInfo;
use axum::http::Request;
use axum::serve::Listener;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::AsyncReadExt;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tower::ServiceExt;

use super::access::address::{is_proxy, subscriber};
use crate::settings::Limits;

/// What a client still sends after the last reply is discarded for so long, or until it pauses.
const LINGER: Duration = Duration::from_secs(10);
const PAUSE: Duration = Duration::from_secs(1);

/// Serves until `stop`, and then until the requests in flight are answered.
pub async fn serve(
    mut listener: TcpListener,
    router: Router,
    limits: Limits,
    stop: CancellationToken,
) {
    let room = Arc::new(Semaphore::new(limits.connections.get().into()));
    let mut open = OpenByAddress::default();
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new())
        .header_read_timeout(Duration::from_secs(limits.header_seconds.get().into()));
    loop {
        let next = async {
            let place = room.clone().acquire_owned().await;
            (place, Listener::accept(&mut listener).await)
        };
        let Some((place, (mut stream, peer))) = stop.run_until_cancelled(next).await else {
            break;
        };
        let Some(count) = open.admit(peer.ip(), &limits) else {
            continue;
        };
        // This fails only for a connection that has already ended.
        if tune(&stream, &limits).is_err() {
            continue;
        }
        let service = router
            .clone()
            .map_request(move |mut request: Request<Incoming>| {
                request
                    .extensions_mut()
                    .insert(ConnectInfo::<SocketAddr>(peer));
                request
            });
        let (http, stop) = (http.clone(), stop.child_token());
        tokio::spawn(async move {
            let _held = (place, count);
            let ended = {
                let service = TowerToHyperService::new(service);
                let mut connection =
                    pin!(http.serve_connection(TokioIo::new(&mut stream), service));
                let Some(ended) = stop.run_until_cancelled(&mut connection).await else {
                    connection.as_mut().graceful_shutdown();
                    return drop(connection.await);
                };
                ended
            };
            if ended.is_ok() {
                stop.run_until_cancelled(timeout(LINGER, discard_rest(stream)))
                    .await;
            }
        });
    }
    drop(listener);
    drop(room.acquire_many(limits.connections.get().into()).await);
}

/// Closing on a body that was refused unread resets the connection, and the client loses the reason (RFC 9112, 9.6).
async fn discard_rest(mut stream: TcpStream) {
    let mut unwanted = vec![0; 16 << 10];
    while let Ok(Ok(1..)) = timeout(PAUSE, stream.read(&mut unwanted)).await {}
}

#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
fn tune(stream: &TcpStream, limits: &Limits) -> std::io::Result<()> {
    // The kernel then closes a connection whose client has stopped reading its reply.
    #[cfg(target_os = "linux")]
    socket2::SockRef::from(stream)
        .set_tcp_user_timeout(Some(Duration::from_secs(limits.stall_seconds.get().into())))?;
    // Without this, the end of a reply can wait 40 ms for an acknowledgement.
    stream.set_nodelay(true)
}

/// Each connection holds a reference to its address's entry, so the references count them.
#[derive(Default)]
struct OpenByAddress(HashMap<IpAddr, Weak<()>>);

impl OpenByAddress {
    fn admit(&mut self, peer: IpAddr, limits: &Limits) -> Option<Arc<()>> {
        if peer.to_canonical().is_loopback() || is_proxy(peer, &limits.trusted_proxies) {
            return Some(Arc::default());
        }
        if self.0.len() > 2 * usize::from(limits.connections.get()) {
            self.0.retain(|_, count| count.strong_count() > 0);
        }
        let entry = self.0.entry(subscriber(peer)).or_default();
        let count = entry.upgrade().unwrap_or_default();
        *entry = Arc::downgrade(&count);
        (entry.strong_count() <= limits.connections_per_address.get().into()).then_some(count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::Settings;

    #[test]
    fn an_address_has_its_share_of_connections_and_is_then_forgotten() {
        let (limits, mut open) = (Settings::default().limits, OpenByAddress::default());
        let mut admit = |number: u32| open.admit(number.to_be_bytes().into(), &limits);
        let mut held: Vec<_> = (0..1000).filter_map(|_| admit(1)).collect();
        assert_eq!(
            held.len(),
            usize::from(limits.connections_per_address.get())
        );
        assert!((2..10_000).all(|other| admit(other).is_some()));
        assert!(admit(1).is_none());
        held.pop();
        assert!(admit(1).is_some());
        assert!(open.0.len() < 2000);
    }
}
