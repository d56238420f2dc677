//! Starts the server, says where it is, and stops it cleanly.

use std::{
    io::IsTerminal,
    net::{Ipv4Addr, SocketAddr},
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, ensure};
use leptos::config::LeptosOptions;
use tokio::{
    net::TcpListener,
    signal::unix::{SignalKind, signal},
};

use crate::{
    backend::{
        config::Config,
        logging::OrLog,
        service::{Service, new_secret},
        store::Contact,
    },
    http,
};

pub async fn serve(config: Config) -> anyhow::Result<()> {
    super::log::start(config.log_level);
    any_spawner::Executor::init_tokio()?;
    let leptos = leptos::config::get_config_from_str(include_str!("../../Leptos.toml"))?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut hangup = hangup_signal()?;
    let mut quit = signal(SignalKind::quit())?;

    let service = Service::open(&config)?;
    let listener = listen(&config, &leptos).await?;
    let address = listener.local_addr()?;
    let key = match &config.api_key {
        _ if config.no_auth => None,
        Some(key) => Some(key.trim().to_owned()),
        None => Some(service.folder().read_key(new_secret)?),
    };

    let local = if address.ip().is_unspecified() {
        (Ipv4Addr::LOCALHOST, address.port()).into()
    } else {
        address
    };
    let contact = Contact {
        url: format!("http://{local}"),
        token: new_secret(),
    };
    service.start(&contact, key.as_deref()).await?;
    welcome(&config, &service, &contact.url, key.as_deref())?;

    let gate = Arc::new(http::Gate::new(&config, key, contact.token, address));
    let server = tokio::spawn(http::serve(
        listener,
        http::router(http::App {
            service: Arc::clone(&service),
            gate,
            leptos: leptos.into(),
        }),
    ));
    tokio::select! {
        _ = terminate.recv() => {}
        _ = interrupt.recv() => {}
        _ = quit.recv() => {}
        Some(()) = async { hangup.as_mut()?.recv().await } => {}
    }
    server.abort();
    service.close().await;
    // Time for the replies and events about interrupted runs to leave.
    tokio::time::sleep(Duration::from_millis(30)).await;
    Ok(())
}

/// A hangup stops the server cleanly. Under `nohup` it is ignored from the start, and stays so.
#[allow(unsafe_code)]
fn hangup_signal() -> std::io::Result<Option<tokio::signal::unix::Signal>> {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only fills it in.
    let is_ignored = unsafe {
        let mut present: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGHUP, std::ptr::null(), &raw mut present) == 0
            && present.sa_sigaction == libc::SIG_IGN
    };
    (!is_ignored)
        .then(|| signal(SignalKind::hangup()))
        .transpose()
}

async fn listen(config: &Config, leptos: &LeptosOptions) -> anyhow::Result<TcpListener> {
    let host = config
        .host
        .clone()
        .unwrap_or_else(|| leptos.site_addr.ip().to_string());
    let port = config.port.unwrap_or(leptos.site_addr.port());
    let found = tokio::net::lookup_host((host.trim_matches(['[', ']']), port)).await;
    let addresses: Vec<SocketAddr> = found
        .with_context(|| format!("HOST {host} is not an address"))?
        .collect();
    ensure!(
        !config.no_auth || addresses.iter().all(|address| address.ip().is_loopback()),
        "--no-auth is accepted on loopback only, and HOST is {host}"
    );
    TcpListener::bind(&*addresses)
        .await
        .with_context(|| format!("Cannot listen on {host}:{port}; choose another port with --port"))
}

/// The key is shown only to a person. A service's log gets the plain address.
fn welcome(config: &Config, service: &Service, url: &str, key: Option<&str>) -> anyhow::Result<()> {
    let is_terminal = std::io::stdout().is_terminal();
    let mut link = reqwest::Url::parse(url)?;
    if let Some(key) = key.filter(|_| is_terminal) {
        link.query_pairs_mut().append_pair("token", key);
    }
    println!("Quick Actions is running at {link}");
    match key {
        None => println!("Sign-in is off."),
        Some(_) if is_terminal => println!("Press Ctrl+C to stop."),
        Some(_) if config.api_key.is_some() => println!("The key is the value of API_KEY."),
        Some(_) => println!("The key is in {}", service.folder().key().display()),
    }
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    let has_desktop = cfg!(target_os = "macos") || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY");
    // The edit loop restarts the server on every save.
    if is_terminal && has_desktop && !is_set("LEPTOS_WATCH") {
        open::that_detached(link.as_str())
            .map_err(|error| error.kind())
            .or_log("the browser was not opened");
    }
    Ok(())
}
